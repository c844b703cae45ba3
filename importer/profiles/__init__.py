"""Remember how the files of one layout are read and mapped, so that the next one needs no questions."""
