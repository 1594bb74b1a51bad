"""Problems in raw SI units, on which `solve` is measured.

`development.DEVELOPMENT` is for tuning it, and `unseen.UNSEEN` is held out to check the tuning.
`ill_posed.ILL_POSED` has problems with no solution or with many. Each maps a name to a function
that builds a `Case`. Set the default float to float64 before you call one.
`pinnacle.PINNACLE` has the hard cases of a public benchmark.
"""
