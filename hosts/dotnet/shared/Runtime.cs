using System;

namespace Cilplan;

/// <summary>The runtime that a hook finds itself in.</summary>
internal static class Runtime
{
    /// <summary>Earlier ones lack methods that the hooks call.</summary>
    public static bool IsTooOld => Environment.Version.Major < 8;

    public static string Refusal => "it needs .NET 8 or later, and the program runs on " + Environment.Version.ToString();
}
