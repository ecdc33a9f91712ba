"""What a column's name says about its cells. Each pattern sees the name's `words_of`."""

import re

KEY = re.compile(
    r"\b(id|key|code|no|nr|number|#|index)$|^(id|key|code|unnamed 0)$|^(id|code) "
    r"|^(respondent|user|customer|order|case|record|row|product|store|item)id$"
    r"|\b(zip|zipcode|post ?code|postal|plz|fips|sku|ean|isbn|phone|port|icd\d*|naics)\b"
)
AMOUNT = re.compile(
    r"\b(amount|amt|income|salary|wages?|pay|price|cost|revenue|sales|spend|spent|balance|total"
    r"|value|fee|gain|loss|age|years|hours|minutes|seconds|days|duration|tenure|count|population"
    r"|height|weight|length|size|distance|score|number of|how (many|much|old))\b"
)
DATE = re.compile(r"\b(date|datum|fecha|dob|datetime|timestamp)\b|[a-z]{4}(date|datum)$")
SURVEY_WEIGHT = re.compile(
    r"(sampl(e|ing)|survey|final|design|post ?strat\w*|rak(e|ed|ing)|person|household|respondent"
    r"|case|analysis|frequency|pop(ulation)?|hh) ?(weights?|wgt|wght|wt)( \w+)?"
    r"|[adfp]weight|(fnl|psp|per)(wgt|wght|wt)|weight w\d+|wtss\w*|wt(int|mec)\w+"
)
COUNT = re.compile(
    r"(row )?(counts?|freq(uency)?)( weights?)?|n|fweight|(n|number of) (rows|cases)"
)
ANY_WEIGHT = re.compile(r"(weights?|wgt|wght|wt|gewicht|poids|peso) ?\d*")
WRITE_IN = re.compile(r"\bplease specify( \d+)?$|. (other|comment|text)$")
_PEOPLE = (
    "patient|customer|cust|client|user|member|employee|staff|student|pupil|person|respondent"
    "|participant|subject|account|visitor|guest|passenger|donor|applicant|author|owner|buyer"
    "|subscriber|contact|agent|doctor|driver"
)
IDENTIFIER = re.compile(
    rf"\b({_PEOPLE}) ?(id|uuid|key|no|nr|number|name)$|^(first|last|full|given|family) ?name$"
    r"|\b(surname|ssn|mrn|iban|dob|date of birth|birth ?date)$"
    r"|\b(social security|passport|phone|mobile|card|licen[cs]e) (no|number)$"
)
PERSON = re.compile(
    rf"^({_PEOPLE})s?$|^(name|login|handle)$|\b(e ?mail|(tele)?phone|mobile|address|street|ip)$"
)
THING = re.compile(
    r"\b(product|item|article|sku|brand|model|category|store|shop|branch|city|town|country|state"
    r"|region|zip|zipcode|post ?code|postal|host|server|service|path|url|endpoint|version|venue"
    r"|year|diagnosis|icd\d*)s?\b"
)
