"""How often the gate is wrong: spot checks, labels, error rates and calibration."""
