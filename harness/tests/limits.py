"""What a test allows the programs that it runs."""

# In seconds. It only ends a hang, so it leaves room for a machine that is loaded many times over.
TIMEOUT = 900
