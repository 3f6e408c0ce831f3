"""The API tables of src/records/apis: reading and writing them, and what is made from them."""
