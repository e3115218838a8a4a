"""FairLoss and the λ sweep. The only package that uses torch."""
