"""Fits and formulas: pure functions from frames to frames or small frozen results."""

from cpulab.models.caches import cache_levels
from cpulab.models.estimates import Estimate, Prediction, TooLittleData, geometric_mean
from cpulab.models.line import LineFit, fit_line
from cpulab.models.machine import ASSUMED_SMT, capacity, fit_capacity, smt_factor
from cpulab.models.product import ProductFit
from cpulab.models.scaling import ScalingFit, fit_scaling
from cpulab.models.single_core import fit_latency, fit_time, solve_time

__all__ = [
    "ASSUMED_SMT",
    "Estimate",
    "LineFit",
    "Prediction",
    "ProductFit",
    "ScalingFit",
    "TooLittleData",
    "cache_levels",
    "capacity",
    "fit_capacity",
    "fit_latency",
    "fit_line",
    "fit_scaling",
    "fit_time",
    "geometric_mean",
    "smt_factor",
    "solve_time",
]
