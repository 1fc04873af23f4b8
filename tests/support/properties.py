"""Settings for property-based tests."""

from hypothesis import HealthCheck

# For a test whose examples only read, or wholly replace, the files that its fixtures wrote.
SHARES_FIXTURES = [HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
