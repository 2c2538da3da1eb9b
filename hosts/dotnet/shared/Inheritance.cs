using System;
using System.IO;
using System.Runtime.InteropServices;
using System.Text;

namespace Cilplan;

/// <summary>Hides a hook from the program and from the processes that it starts.</summary>
internal static unsafe class Inheritance
{
    private const string Hooks = "DOTNET_STARTUP_HOOKS";

    /// <summary>Reads an environment variable, and removes it.</summary>
    public static string? Take(string name)
    {
        string? value = Environment.GetEnvironmentVariable(name);
        if (value is not null)
        {
            Set(name, null);
        }
        return value;
    }

    /// <summary>Removes this assembly from the startup hooks, and leaves any others.</summary>
    public static void Unhook()
    {
        string own = typeof(Inheritance).Module.ScopeName;
        string? others = null;
        foreach (string hook in (Take(Hooks) ?? "").Split(Path.PathSeparator))
        {
            if (hook.Length > 0 && Path.GetFileName(hook) != own)
            {
                // Adding a char would compile to a call that the runtimes which we refuse do not have.
                others = others is null ? hook : others + new string(Path.PathSeparator, 1) + hook;
            }
        }
        if (others is not null)
        {
            Set(Hooks, others);
        }
    }

    /// <summary>On Unix, .NET changes only a copy of its own, which native code does not pass on.</summary>
    private static void Set(string name, string? value)
    {
        Environment.SetEnvironmentVariable(name, value);
        if (!OperatingSystem.IsWindows())
        {
            fixed (byte* nameBytes = Encoding.UTF8.GetBytes(name + "\0"))
            fixed (byte* valueBytes = Encoding.UTF8.GetBytes(value + "\0"))
            {
                _ = value is null ? UnsetNative(nameBytes) : SetNative(nameBytes, valueBytes, 1);
            }
        }
    }

    [DllImport("libc", EntryPoint = "setenv")]
    private static extern int SetNative(byte* name, byte* value, int overwrite);

    [DllImport("libc", EntryPoint = "unsetenv")]
    private static extern int UnsetNative(byte* name);
}
