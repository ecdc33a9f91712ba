"""The machinery of `Segments`: a latent class model, its fit by EM, and the search for a good fit.

Within a segment the variables are independent (Lazarsfeld and Henry, 1968), so a row x has

    p(x) = Σₖ πₖ · Πⱼ θₖⱼ(xⱼ)

where πₖ is the share of segment k, and θₖⱼ is its emission for variable j. A gap is left out of
the product. `model` holds π and θ, `emissions` estimates θ, `em` fits both, and `search` compares
fits by their evidence lower bound.
"""
