# Greenhouse gases by sector in all countries, from 1970. docs/reference.md explains the keys.
files:
  booklet:
    url: https://edgar.jrc.ec.europa.eu/booklet/EDGAR_2026_GHG_booklet_2026.xlsx
    options: {sheet: GHG_by_sector_and_country, sum_over: [Substance], label_columns: [Sector]}
    columns:
      power: Power Industry
      industry: Industrial Combustion
      processes: Processes
      transport: Transport
      buildings: Buildings
      fuel_production: [Fuel Production, Fuel Exploitation]  # the 2024 report has the second
      agriculture: Agriculture
      waste: Waste
  population:
    url: https://api.worldbank.org/v2/en/indicator/SP.POP.TOTL?downloadformat=csv
    options: {years: [1970, 2100], label_columns: [Indicator Code]}
    columns: {population: SP.POP.TOTL}
  gdp:
    url: https://api.worldbank.org/v2/en/indicator/NY.GDP.MKTP.KD?downloadformat=csv
    options: {years: [1970, 2100], label_columns: [Indicator Code]}
    columns: {gdp: NY.GDP.MKTP.KD}  # its name holds a base year, which changes
joined_regions: {Serbia and Montenegro: Serbia}  # the importer knows the others, such as France and Monaco
# Germany emitted 600 to 1,300 Mt a year. The range is wide, as it only has to tell Mt from kt, tonnes and Gt.
plausible:
  - {series: ghg, region: Germany, years: [1990, 2020], between: [10, 10000]}
advice: Each year's report has an address of its own. This one's page is https://edgar.jrc.ec.europa.eu/report_2026

roles:
  title: Greenhouse gases by sector, without land use
  source: >-
    EDGAR Community GHG Database, European Commission JRC and IEA (CC BY 4.0; its CO2 from fuel combustion is the
    IEA's, CC BY-NC-ND 4.0), with the gases added up here; World Bank (CC BY 4.0).
  target: ghg
  subtasks: &sectors [power, industry, processes, transport, buildings, fuel_production, agriculture, waste]
  drivers: [population, gdp]
  sums:
    - {total: ghg, of: *sectors}
  empty_is_zero: *sectors  # as in the workbook's own totals
  influences:
    - {drivers: [population], effect: raises}
    - {drivers: [gdp], effect: raises}
  units:
    - {unit: Mt CO2e, columns: [ghg, power, industry, processes, transport, buildings, fuel_production, agriculture, waste]}
    - {unit: people, columns: [population]}
    - {unit: constant US$, columns: [gdp]}
  labels:
    - {column: ghg, label: Greenhouse gases}
    - {column: power, label: Power and heat}
    - {column: industry, label: Industrial combustion}
    - {column: processes, label: Industrial processes}
    - {column: gdp, label: GDP}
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
      scope: The target is judged on the national inventory; this series is EDGAR's own estimate.
    - name: Germany's 2040 target
      region: Germany
      series: ghg
      base_year: 1990
      cut: 88
      year: 2040
      source: Federal Climate Change Act, section 3
      scope: The target is judged on the national inventory; this series is EDGAR's own estimate.
    - name: Sweden's 2045 target
      region: Sweden
      series: ghg
      base_year: 1990
      cut: 85
      year: 2045
      source: set by the Riksdag
      scope: The target is judged on the national inventory; this series is EDGAR's own estimate.
    - name: The EU's 2030 target
      region: European Union
      series: ghg
      base_year: 1990
      cut: 55
      year: 2030
      source: European Climate Law, article 4
      scope: The target is net of removals by land, and judged on inventories; this series is EDGAR's, without land.
    - name: The EU's 2040 target
      region: European Union
      series: ghg
      base_year: 1990
      cut: 90
      year: 2040
      source: European Climate Law, as amended by Regulation (EU) 2026/667
      scope: The target is net of removals by land, and judged on inventories; this series is EDGAR's, without land.
