"""Random programs of views, writes, lazy values and loops, run on NumPy and on Ambidex and compared exactly.

All data are small whole numbers, so no order of summation can change a bit.

    twins.py        runs each statement on both libraries, and compares their arrays
    pieces.py       draws keys and operands
    statements.py   draws single statements
    program.py      strings statements and loops together
"""
