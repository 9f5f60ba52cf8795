// Has the JIT compile, without running them, the non-generic methods of some framework assemblies: a large and varied
// workload on any runtime.
using System;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;

const BindingFlags Declared = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance |
                              BindingFlags.DeclaredOnly;
string[] names = args.Length > 0 ? args : new[] { "System.Text.Json", "System.Linq.Expressions", "System.Runtime.Numerics" };
int prepared = 0;
foreach (Type type in names.SelectMany(name => Assembly.Load(name).GetTypes()).Where(type => !type.ContainsGenericParameters))
{
    foreach (MethodInfo method in type.GetMethods(Declared).Where(m => !m.ContainsGenericParameters && m.GetMethodBody() != null))
    {
        RuntimeHelpers.PrepareMethod(method.MethodHandle);
        prepared++;
    }
}
Console.WriteLine($"{prepared} methods");
