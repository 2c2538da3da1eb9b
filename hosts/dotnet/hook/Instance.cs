using System;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Cilplan;

/// <summary>One method to compile, with its generic arguments if it has any.</summary>
internal sealed class Instance
{
    private readonly Module?[] loaded;
    private readonly int module;
    private readonly int token;
    private readonly Term owner;
    private readonly Term[] arguments;
    private readonly bool isVirtual;
    private readonly int[] needs;

    /// <summary>Whether no recording says that a start needs it.</summary>
    public readonly bool IsGuess;

    /// <summary>Reads the section's next record.</summary>
    public Instance(Section section, Terms terms, Module?[] loaded)
    {
        this.loaded = loaded;
        _ = section.Number(); // Its turn, which is its position.
        module = section.Module();
        token = (int)section.Number();
        owner = terms.ReadType();
        arguments = terms.ReadList();
        IsGuess = section.Index(2) == 1;
        isVirtual = section.Index(2) == 1;
        needs = new int[section.Count()];
        for (int index = 0; index < needs.Length; index++)
        {
            needs[index] = section.Module();
        }
    }

    /// <summary>A module that compiling it can load and that is not loaded yet, or -1.</summary>
    public int Awaited
    {
        get
        {
            foreach (int need in needs)
            {
                if (loaded[need] is null)
                {
                    return need;
                }
            }
            return -1;
        }
    }

    public bool TryCompile()
    {
        try
        {
            RuntimeMethodHandle method = loaded[module]!.ModuleHandle.ResolveMethodHandle(token);
            int ownCount = owner.Arguments.Length;
            var all = new RuntimeTypeHandle[ownCount + arguments.Length];
            for (int index = 0; index < all.Length; index++)
            {
                all[index] = (index < ownCount ? owner.Arguments[index] : arguments[index - ownCount]).Load().TypeHandle;
            }
            if (isVirtual && arguments.Length == 0)
            {
                // PrepareMethod skips a virtual method that has no entry point yet. Making one is slow.
                (ownCount == 0 ? method : MethodBase.GetMethodFromHandle(method, owner.Load().TypeHandle)!.MethodHandle).GetFunctionPointer();
            }
            RuntimeHelpers.PrepareMethod(method, all);
            return true;
        }
        catch (Exception)
        {
            // The runtime refuses the instance, so the program cannot use it either.
            return false;
        }
    }
}
