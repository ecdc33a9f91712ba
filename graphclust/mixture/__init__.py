"""The machinery of `Segments`: a latent class model, its fit by EM, and the search for a good fit.

Within a segment the variables are independent (Lazarsfeld and Henry, 1968), so a row x has

    p(x) = Σₖ πₖ · Πⱼ θₖⱼ(xⱼ)^wⱼ

where πₖ is the share of segment k, and θₖⱼ is its emission for variable j. A gap is left out of
the product. The emphasis wⱼ is 1, unless other variables tell the same fact.

`solution` runs the steps. `sampling` draws rows, and `design` decides from them how each column is
taken, with the help of `dependence`. `coding` turns a row into statistics, from whose sums
`emissions` estimates θ. `em` fits the `model`, `search` compares fits by their evidence lower
bound, and `count` picks one. `passes` and `small_groups` take it to all the rows.
"""
