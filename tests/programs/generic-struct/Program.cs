// The JIT of .NET 8 asks for the GC layout of Key<Uri> without having asked for its size.
using System;
struct Key<T> { public string Name; }
static class P {
    static void Look<T>(Key<T> key) { }
    static void Caller() => Look(new Key<Uri> { Name = "k" });
    static void Main() { Caller(); Console.WriteLine("done"); }
}
