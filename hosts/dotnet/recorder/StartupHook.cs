using System;
using System.IO;
using Cilplan;

/// <summary>What .NET calls before <c>Main</c>.</summary>
internal static class StartupHook
{
    private const string EventSources = "System.Diagnostics.Tracing.EventSource.IsSupported";

    public static void Initialize()
    {
        Inheritance.Unhook();
        if (Inheritance.Take("CILPLAN_RECORDING") is not { } path)
        {
            return;
        }
        if (Refusal() is { } cause)
        {
            File.WriteAllText(path + ".refusal", cause);
        }
        else
        {
            Recorder.Start(new Recording(path));
        }
    }

    private static string? Refusal() =>
        Runtime.IsTooOld ? Runtime.Refusal
        : AppContext.TryGetSwitch(EventSources, out bool isOn) && !isOn
            ? "it listens to the runtime's events, and the program's runtimeconfig.json turns off " + EventSources
        : null;
}
