# The cuckoo search paper's table. The target is the sum of the drivers, so least squares is exact.
format: 1
name: opec
path: data/opec.csv
title: CO2 from petroleum
source: US Energy Information Administration.
region_column: null
year_column: year
place: OPEC
region: all

target: opec_total_mt
drivers: &members [algeria_mt, angola_mt, ecuador_mt, iran_mt, iraq_mt, kuwait_mt, libya_mt, nigeria_mt,
                   qatar_mt, saudi_arabia_mt, united_arab_emirates_mt, venezuela_mt]
activities:
  - {part: opec_total_mt, drivers: *members}
units:
  - {unit: Mt CO2, columns: [opec_total_mt]}
  - {unit: Mt CO2, columns: *members}
