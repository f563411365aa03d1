# @package _global_
defaults:
  - override /data: china
  - override /model: gp

paper:
  name: china
  citation: Ma and others, Frontiers in Energy Research, 2021
  years: [2002, 2014]  # the paper's; later ones are held out
  kernels: [rbf, exponential]  # the paper writes the first and calls it the second
