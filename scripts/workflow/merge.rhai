// Stacks the tables whose paths are in `parts`, in that order.
let parts = "";
let out = "merged.csv";

write_csv(concat(split(parts, " ").map(read_table)), out);
