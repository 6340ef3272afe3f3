// Random mating of diploid individuals, with mutation, and the mean heterozygosity.
let size = 200;
fn gamete(parent) {
    let allele = if runif(1) < 0.5 { parent[0] } else { parent[1] };
    if runif(1) < 0.02 { 1 - allele } else { allele }
}
let people = [];
for i in 0..size { people.push([0, 1]); }
let heterozygotes = 0;
for generation in 0..1500 {
    let children = [];
    for i in 0..size {
        let mother = people[floor(runif(1)[0] * size)];
        let father = people[floor(runif(1)[0] * size)];
        let child = [gamete(mother), gamete(father)];
        if child[0] != child[1] { heterozygotes += 1; }
        children.push(child);
    }
    people = children;
}
print(heterozygotes / (1500 * size));
