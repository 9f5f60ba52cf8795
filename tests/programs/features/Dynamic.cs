// Dynamic methods: explicit tail calls, tokens and literals, invalid IL, and a token that cannot be resolved.
using System;
using System.Reflection.Emit;

static class Dynamic
{
    static Func<long, long> Define(string name, Action<DynamicMethod> emit)
    {
        var method = new DynamicMethod(name, typeof(long), [typeof(long)], typeof(Dynamic));
        emit(method);
        return method.CreateDelegate<Func<long, long>>();
    }

    static long Few(long value) => value + 1;

    static long Many(long a, long b, long c, long d, long e, long f, long g, long h) => a + b + c + d + e + f + g + h;

    // A tail call that needs more stack than its caller got goes through the runtime's helpers.
    static void TailCall(DynamicMethod method, Delegate callee)
    {
        ILGenerator il = method.GetILGenerator();
        foreach (var _ in callee.Method.GetParameters())
            il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Tailcall);
        il.Emit(OpCodes.Call, callee.Method);
        il.Emit(OpCodes.Ret);
    }

    static void Literal(DynamicMethod method)
    {
        ILGenerator il = method.GetILGenerator();
        il.Emit(OpCodes.Ldstr, "a dynamic literal");
        il.Emit(OpCodes.Callvirt, typeof(string).GetMethod("get_Length"));
        il.Emit(OpCodes.Conv_I8);
        il.Emit(OpCodes.Ret);
    }

    static void InvalidIL(DynamicMethod method)
    {
        ILGenerator il = method.GetILGenerator();
        il.Emit(OpCodes.Add);
        il.Emit(OpCodes.Ret);
    }

    static void UnresolvableToken(DynamicMethod method)
    {
        DynamicILInfo info = method.GetDynamicILInfo();
        info.SetLocalSignature(SignatureHelper.GetLocalVarSigHelper().GetSignature());
        info.SetCode([(byte)OpCodes.Call.Value, 0x99, 0x00, 0x00, 0x06, (byte)OpCodes.Ret.Value], 1);
    }

    public static string Run() =>
        $"{Define("FastTailCall", method => TailCall(method, Few))(1)} " +
        $"{Define("HelperTailCall", method => TailCall(method, Many))(2)} {Define("Literal", Literal)(0)} " +
        $"{Exceptions.Thrown(() => Define("InvalidIL", InvalidIL)(0))} " +
        $"{Exceptions.Thrown(() => Define("UnresolvableToken", UnresolvableToken)(0))}";
}
