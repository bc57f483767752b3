"""The calls that programs and the command line make. They return values, raise SeavError and print nothing."""
