// A test overwrites each "Placeholder" name in the assembly with one that C# could not spell.
using System.Runtime.CompilerServices;

static class Names
{
    static int PlaceholderInlinee______________________________________________________________(int x) => 3 / (x + 1);

    // A call in a catch is never inlined, so the context also has the answers for a JIT that inlines nothing.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int PlaceholderCaller_______________________________________________________________(int x)
    {
        try
        {
            return PlaceholderInlinee______________________________________________________________(x);
        }
        catch
        {
            return PlaceholderInlinee______________________________________________________________(x + 1);
        }
    }

    static int Main(string[] arguments) =>
        PlaceholderCaller_______________________________________________________________(arguments.Length) - 3;
}
