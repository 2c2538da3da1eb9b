using System;
using Cilplan;

/// <summary>
/// What .NET calls before <c>Main</c>. All code here is compiled at the program's expense, so it
/// only starts a thread.
/// </summary>
internal static class StartupHook
{
    public static void Initialize()
    {
        try
        {
            string? plan = Inheritance.Take("CILPLAN_PLAN");
            string? tally = Inheritance.Take("CILPLAN_TALLY");
            Inheritance.Unhook();
            if (Runtime.IsTooOld)
            {
                StandardError.WriteLine("cilplan: the startup hook does nothing: " + Runtime.Refusal);
            }
            else if (Environment.ProcessorCount > 1)
            {
                Preloader.Start(plan, tally);
            }
        }
        catch (Exception)
        {
            // An exception here would end the program, which runs as well without the hook.
        }
    }
}
