"""Operations, written once for every store: load in bulk, apply the rules, save in bulk."""
