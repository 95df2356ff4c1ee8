"""Deep Priors, as fast-synth (Ritchie et al. 2019): four image networks add one piece at a time."""
