//! English and learning for tieout's planners: tokens, numbers, dates, word vectors and rankers.
