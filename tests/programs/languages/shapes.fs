// A source for the F# compiler to compile.
module Shapes

type Shape =
    | Circle of radius: float
    | Group of Shape list

let rec area shape =
    match shape with
    | Circle radius -> System.Math.PI * radius * radius
    | Group shapes -> List.sumBy area shapes

let report = async { printfn "%.2f" (area (Group [ for n in 1..3 -> Circle(float n) ])) }
