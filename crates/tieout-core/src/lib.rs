//! The vocabulary of tieout: values, periods, the catalog, programs and answers.
