; error: llc
$large = comdat largest
@large = global i8 1, comdat
