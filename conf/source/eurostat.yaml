# Europe's inventories by sector, from 1990, with monthly fuel statistics. docs/reference.md explains the keys.
# An address names a code for each dimension; the last, the country, is left empty to get them all.
files:
  inventory:
    url: https://ec.europa.eu/eurostat/api/dissemination/sdmx/2.1/data/env_air_gge/A.MIO_T.GHG.TOTX4_MEMO+CRF1A1+CRF1A2+CRF1A3+CRF1A4+CRF2+CRF3+CRF4+CRF5.?format=SDMX-CSV
    options:
      years: [1990, 2100]
      where: {unit: [MIO_T], airpol: [GHG]}
      label_columns: [src_crf]
    columns:
      ghg: TOTX4_MEMO
      energy_industries: CRF1A1
      manufacturing: CRF1A2
      transport: CRF1A3
      buildings: CRF1A4
      processes: CRF2
      agriculture: CRF3
      land_use: CRF4
      waste: CRF5
  population:
    url: https://ec.europa.eu/eurostat/api/dissemination/sdmx/2.1/data/demo_gind/A.AVG.?format=SDMX-CSV
    options: {years: [1990, 2100], label_columns: [indic_de]}
    columns: {population: AVG}
  gdp:
    url: https://ec.europa.eu/eurostat/api/dissemination/sdmx/2.1/data/nama_10_gdp/A.CLV20_MEUR.B1GQ.?format=SDMX-CSV
    options:
      years: [1990, 2100]
      where: {unit: [CLV20_MEUR]}
      label_columns: [na_item]
    columns: {gdp: B1GQ}
  coal:
    url: https://ec.europa.eu/eurostat/api/dissemination/sdmx/2.1/data/nrg_cb_sffm/M.GID_CAL.C0100+C0200+S2000+P1100.THS_T.?format=SDMX-CSV
    options:
      where: {nrg_bal: [GID_CAL], unit: [THS_T]}
      label_columns: [siec]
      rename: {C0100: hard_coal, C0200: brown_coal, S2000: oil_shale, P1100: peat}
      indicators: [hard_coal, brown_coal, oil_shale, peat]
  oil:
    url: https://ec.europa.eu/eurostat/api/dissemination/sdmx/2.1/data/nrg_cb_oilm/M.GID_OBS.O4600.THS_T.?format=SDMX-CSV
    options:
      where: {nrg_bal: [GID_OBS], unit: [THS_T]}
      label_columns: [siec]
      rename: {O4600: oil}
      indicators: [oil]
  gas:
    url: https://ec.europa.eu/eurostat/api/dissemination/sdmx/2.1/data/nrg_cb_gasm/M.IC_CAL_MG.G3000.TJ_GCV.?format=SDMX-CSV
    options:
      where: {nrg_bal: [IC_CAL_MG], unit: [TJ_GCV]}
      label_columns: [siec]
      rename: {G3000: gas}
      indicators: [gas]
  # The UN's World Population Prospects, medium variant, as Our World in Data republishes it.
  un:
    url: https://ourworldindata.org/grapher/population-with-un-projections.csv?v=1&csvType=full&useColumnShortNames=true
    options: {region_column: entity}
    columns:
      population: [population__sex_all__age_all__variant_medium__projected, population__sex_all__age_all__variant_medium]
    projection: UN
    optional: true
  # Real GDP growth in the latest World Economic Outlook. The address stays the same from edition to edition.
  imf:
    url: https://www.imf.org/external/datamapper/api/v1/NGDP_RPCH
    options: {region_column: country, label_columns: [indicator]}
    columns: {gdp: NGDP_RPCH}
    projection: IMF
    growth: true
    optional: true
country_names: true
left_out:
  - {series: [population], regions: [Germany], periods: [1990]}  # it is West Germany's, unlike the emissions
# Germany emitted 600 to 1,300 Mt a year. The range is wide, as it only has to tell Mt from kt, tonnes and Gt.
plausible:
  - {series: ghg, region: Germany, years: [1990, 2020], between: [10, 10000]}
advice: >-
  Eurostat answers with XML when it has queued a request: wait a few minutes, and run the same command again.
  HTTP 400 means that it no longer knows a code in the address, and 404 that it has no such data; a browser shows which.

roles:
  title: Greenhouse gases by sector, without land use
  source: >-
    Eurostat's env_air_gge (national inventories, through the European Environment Agency), demo_gind, nama_10_gdp,
    nrg_cb_sffm, nrg_cb_oilm and nrg_cb_gasm. Free to reuse with credit; Eurostat is not responsible for these results.
    Projections: the UN's World Population Prospects and the IMF's World Economic Outlook, under their own terms.
  target: ghg
  subtasks: [energy_industries, manufacturing, transport, buildings, processes, agriculture, waste, land_use, net]
  drivers: [population, gdp]
  indicators: [hard_coal, brown_coal, oil_shale, peat, oil, gas]
  # In Mt of CO2 for each kt, or for gas each TJ of gross calorific value. Those with a product beside them are the
  # defaults of the 2006 IPCC Guidelines, volume 2, tables 1.2 and 1.4.
  emission_factors:
    - {indicator: hard_coal, factor: 0.0024}
    - {indicator: brown_coal, factor: 0.0012}  # lignite: 11.9 TJ/kt x 101 t/TJ
    - {indicator: oil_shale, factor: 0.00095}  # 8.9 TJ/kt x 107 t/TJ
    - {indicator: peat, factor: 0.00103}  # 9.76 TJ/kt x 106 t/TJ
    - {indicator: oil, factor: 0.0031}
    - {indicator: gas, factor: 0.0000505}
  sums:
    # The rest of ghg is mostly fugitive emissions and indirect CO2.
    - {total: ghg, of: [energy_industries, manufacturing, transport, buildings, processes, agriculture, waste]}
    - {total: net, of: [ghg, land_use]}
  influences:
    - {drivers: [population], effect: raises}
    - {drivers: [gdp], effect: raises}
  units:
    - unit: Mt CO2e
      columns: [ghg, energy_industries, manufacturing, transport, buildings, processes, agriculture, waste, land_use, net]
    - {unit: people, columns: [population]}
    - {unit: million euro of 2020, columns: [gdp]}
    - {unit: kt, columns: [hard_coal, brown_coal, oil_shale, peat, oil]}
    - {unit: TJ, columns: [gas]}
  labels:
    - {column: ghg, label: Greenhouse gases}
    - {column: manufacturing, label: Manufacturing and construction}
    - {column: buildings, label: Buildings and farm fuel}
    - {column: processes, label: Industrial processes}
    - {column: land_use, label: Land use and forestry}
    - {column: net, label: Net greenhouse gases}
    - {column: gdp, label: GDP}
    - {column: oil, label: Oil products}
    - {column: gas, label: Natural gas}
  kaya: {population: population, gdp: gdp}
  groups:
    - name: European Union
      regions: [Austria, Belgium, Bulgaria, Croatia, Cyprus, Czechia, Denmark, Estonia, Finland, France, Germany,
        Greece, Hungary, Ireland, Italy, Latvia, Lithuania, Luxembourg, Malta, Netherlands, Poland, Portugal,
        Romania, Slovakia, Slovenia, Spain, Sweden]
    - {name: Nordics, regions: [Denmark, Finland, Iceland, Norway, Sweden]}
  policy:
    - name: Germany's 2030 target
      region: Germany
      series: ghg
      base_year: 1990
      cut: 65
      year: 2030
      source: Federal Climate Change Act, section 3
    - name: Germany's 2040 target
      region: Germany
      series: ghg
      base_year: 1990
      cut: 88
      year: 2040
      source: Federal Climate Change Act, section 3
    - name: Sweden's 2045 target
      region: Sweden
      series: ghg
      base_year: 1990
      cut: 85
      year: 2045
      source: set by the Riksdag
    - name: Sweden's 2030 transport target
      region: Sweden
      series: transport
      base_year: 2010
      cut: 70
      year: 2030
      source: set by the Riksdag
      scope: The target leaves out domestic aviation; this series includes it.
    - name: The EU's 2030 target
      region: European Union
      series: net
      base_year: 1990
      cut: 55
      year: 2030
      source: European Climate Law, article 4
      scope: The law limits how much removals by land may count; this series counts them all.
    - name: The EU's 2040 target
      region: European Union
      series: net
      base_year: 1990
      cut: 90
      year: 2040
      source: European Climate Law, as amended by Regulation (EU) 2026/667
      scope: Up to 5 of the 90 points may be met with international credits; this series counts none.
