# CO2 by fuel in all countries, from 1965, with months of power and outside projections. docs/reference.md explains the keys.
files:
  co2:
    url: https://catalog.ourworldindata.org/emissions/owid_co2/owid_co2.csv
    options:
      region_column: country
      years: [1965, 2100]
      series: [population, gdp, co2, coal_co2, oil_co2, gas_co2, cement_co2]
  energy:
    url: https://catalog.ourworldindata.org/energy/owid_energy/owid_energy.csv
    options: {region_column: country, years: [1965, 2100]}
    columns: [total_energy_supply_twh, coal_energy_twh, oil_energy_twh, gas_energy_twh, low_carbon_energy_twh]
  ember:
    url: https://files.ember-energy.org/public-downloads/generation/outputs/release_generation_monthly_global.csv
    options:
      region_column: Area
      year_column: Date
      where: {Electricity source: [Total generation]}
      rename: {Emissions (MtCO2e): power}
      indicators: [power]
    optional: true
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
# Germany emitted 600 to 1,300 Mt a year. The range is wide, as it only has to tell Mt from kt, tonnes and Gt.
plausible:
  - {series: co2, region: Germany, years: [1990, 2020], between: [10, 10000]}
advice: The energy table is described at https://catalog.ourworldindata.org/energy/owid_energy/

roles:
  title: CO2 from fossil fuels and industry, by fuel
  source: >-
    Our World in Data's CO2 and energy datasets (CC BY 4.0), from the Global Carbon Project, the Energy Institute,
    the US Energy Information Administration and the Maddison Project, whose own terms apply too.
    Ember's monthly electricity data (CC BY 4.0). Projections: the UN's World Population Prospects and the IMF's
    World Economic Outlook, under their own terms.
  target: co2
  subtasks: [coal_co2, oil_co2, gas_co2, cement_co2]
  drivers: [population, gdp, total_energy_supply_twh, coal_energy_twh, oil_energy_twh, gas_energy_twh,
    low_carbon_energy_twh]
  sums:
    - {total: co2, of: [coal_co2, oil_co2, gas_co2, cement_co2]}
  activities:
    - {part: coal_co2, drivers: [coal_energy_twh]}
    - {part: oil_co2, drivers: [oil_energy_twh]}
    - {part: gas_co2, drivers: [gas_energy_twh]}
  balances:
    - supplies: [coal_energy_twh, oil_energy_twh, gas_energy_twh, low_carbon_energy_twh]
      follows: [gdp, population]
  influences:
    - {drivers: [population], effect: raises}
    - {drivers: [gdp], effect: raises}
    # All that most countries have. As the total's activity it would also override the fuels of those that have them.
    - {drivers: [total_energy_supply_twh], effect: raises}
  units:
    - {unit: Mt CO2, columns: [co2, coal_co2, oil_co2, gas_co2, cement_co2]}
    - unit: TWh
      columns: [total_energy_supply_twh, coal_energy_twh, oil_energy_twh, gas_energy_twh, low_carbon_energy_twh]
    - {unit: Mt CO2e, columns: [power]}
    - {unit: people, columns: [population]}
    - {unit: international $ of 2011, columns: [gdp]}
  labels:
    - {column: co2, label: CO2 emissions}
    - {column: coal_co2, label: Coal}
    - {column: oil_co2, label: Oil}
    - {column: gas_co2, label: Gas}
    - {column: cement_co2, label: Cement}
    - {column: power, label: Electricity generation}
    - {column: gdp, label: GDP}
    - {column: total_energy_supply_twh, label: Total energy}
    - {column: coal_energy_twh, label: Coal use}
    - {column: oil_energy_twh, label: Oil use}
    - {column: gas_energy_twh, label: Gas use}
    - {column: low_carbon_energy_twh, label: Renewable and nuclear energy}
  kaya: {population: population, gdp: gdp, energy: [total_energy_supply_twh]}
  groups:
    - name: European Union
      regions: [Austria, Belgium, Bulgaria, Croatia, Cyprus, Czechia, Denmark, Estonia, Finland, France, Germany,
        Greece, Hungary, Ireland, Italy, Latvia, Lithuania, Luxembourg, Malta, Netherlands, Poland, Portugal,
        Romania, Slovakia, Slovenia, Spain, Sweden]
    - {name: Nordics, regions: [Denmark, Finland, Iceland, Norway, Sweden]}
  policy:
    - name: Germany's 2030 target
      region: Germany
      series: co2
      base_year: 1990
      cut: 65
      year: 2030
      source: Federal Climate Change Act, section 3
      scope: The target covers all greenhouse gases; this series is CO2 alone.
    - name: Germany's 2040 target
      region: Germany
      series: co2
      base_year: 1990
      cut: 88
      year: 2040
      source: Federal Climate Change Act, section 3
      scope: The target covers all greenhouse gases; this series is CO2 alone.
    - name: Sweden's 2045 target
      region: Sweden
      series: co2
      base_year: 1990
      cut: 85
      year: 2045
      source: set by the Riksdag
      scope: The target covers all greenhouse gases; this series is CO2 alone.
    - name: The EU's 2030 target
      region: European Union
      series: co2
      base_year: 1990
      cut: 55
      year: 2030
      source: European Climate Law, article 4
      scope: The target covers all greenhouse gases, net of removals by land; this series is CO2 alone, without land.
    - name: The EU's 2040 target
      region: European Union
      series: co2
      base_year: 1990
      cut: 90
      year: 2040
      source: European Climate Law, as amended by Regulation (EU) 2026/667
      scope: The target covers all greenhouse gases, net of removals by land; this series is CO2 alone, without land.
