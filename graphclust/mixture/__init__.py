"""A latent class model, its fit by EM, and the search for a good fit.

Within a segment the variables are independent (Lazarsfeld and Henry, 1968), so a row x has

    p(x) = Σₖ πₖ · Πⱼ θₖⱼ(xⱼ)^wⱼ

where πₖ is the share of segment k, and θₖⱼ is its emission for variable j. A gap is left out of
the product. The power wⱼ is 1, unless the caller lowers it for variables that tell one fact.

`sampling` draws rows. `slots`, `scores` and `slopes` make a `coding`, which turns a row into
sufficient statistics, and `emissions` estimates θ from their sums. `em` fits the `model`, `search`
compares fits by their evidence lower bound, and `count` picks one. `passes` and `small_groups` take
it to all the rows. `fitting` runs these steps.
"""
