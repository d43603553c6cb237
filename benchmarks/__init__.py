"""The measurements behind the chapter "Speed". `make benchmark` runs them all."""
