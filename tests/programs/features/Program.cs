// Makes the JIT ask as many kinds of question as a short run can. The output is the same on every runtime and machine.
using System;

static class Program
{
    static void Main()
    {
        Show("generics", Generics.Run());
        Show("language", Language.Run());
        Show("simd", Simd.Run());
        Show("interop", Interop.Run());
        Show("exceptions", Exceptions.Run());
        Show("threads", Threads.Run());
        Show("dynamic", Dynamic.Run());
        Show("unloading", Unloading.Run());
        Show("tiering", Tiering.Run());
    }

    static void Show(string feature, string result) => Console.WriteLine(feature + ": " + result);
}
