"""The defaults that `cpulab --help` shows. This module imports nothing, so that it is quick."""

MIN_EFFECT_PCT = 2.0
NOISE_PCT = 5.0
