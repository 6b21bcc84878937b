"""Refusing late: set-up keeps what the model lacks, and a step is refused only if it could depend on that.

`kept` has the definitions and the guards, which every script runs. The rest is loaded when set-up first meets a lack.
"""
