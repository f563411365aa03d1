# Sweden's usual national total, the one its policy targets apply to. The table is that of data=sweden.
defaults: [sweden, _self_]

name: sweden_territorial
title: Territorial greenhouse gases, by sector
region: all
target: Em_Territorial
subtasks: [Em_Agriculture, Em_Transport, Em_ElecHeat, Em_HeatHouse, Em_Industry, Em_Offroad, Em_Solvent, Em_Waste]
