using System;
using System.IO;
using System.Runtime.CompilerServices;
using System.Threading;
using Microsoft.Win32.SafeHandles;

namespace Cilplan;

/// <summary>Compiles a plan's instances on a background thread, as their modules are loaded.</summary>
internal sealed class Preloader(string? planPath, string? tallyPath)
{
    private readonly AutoResetEvent wake = new(false);
    private readonly SpareCore spareCore = new();

    /// <summary>Guards the plan, which is checked on the background thread and again at exit.</summary>
    private readonly object gate = new();
    private Schedule? schedule;
    private bool hasFailed;

    private volatile bool hasNewAssembly = true;
    private volatile bool isExiting;
    private SafeFileHandle? tally;
    private int compiled;

    public static void Start(string? planPath, string? tallyPath)
    {
        var preloader = new Preloader(planPath, tallyPath);
        AppDomain.CurrentDomain.AssemblyLoad += preloader.OnAssemblyLoad;
        AppDomain.CurrentDomain.ProcessExit += preloader.OnExit;
        new Thread(preloader.Run) { IsBackground = true, Name = "cilplan" }.UnsafeStart();
    }

    private void OnAssemblyLoad(object? sender, AssemblyLoadEventArgs loaded)
    {
        hasNewAssembly = true;
        wake.Set();
    }

    /// <summary>
    /// Never waits for the compiler. A program that ends before its plan has been checked still
    /// hears of a bad one.
    /// </summary>
    private void OnExit(object? sender, EventArgs unused)
    {
        isExiting = true;
        Refresh();
    }

    private void Run()
    {
        try
        {
            if (Refresh() is { } checkedSchedule)
            {
                CompileAll(checkedSchedule);
            }
        }
        catch (Exception error)
        {
            Fail(error);
        }
        AppDomain.CurrentDomain.AssemblyLoad -= OnAssemblyLoad;
    }

    /// <summary>Opens the plan if need be, and matches it with the assemblies loaded since.</summary>
    private Schedule? Refresh()
    {
        lock (gate)
        {
            try
            {
                if (hasNewAssembly && !hasFailed)
                {
                    hasNewAssembly = false;
                    planPath ??= Path.ChangeExtension(typeof(Preloader).Assembly.Location, "plan");
                    schedule ??= new Schedule(new PlanFile(planPath));
                    schedule.MatchLoadedAssemblies();
                }
            }
            catch (Exception error)
            {
                Fail(error);
            }
            return hasFailed ? null : schedule;
        }
    }

    private void Fail(Exception error)
    {
        lock (gate)
        {
            if (!hasFailed)
            {
                hasFailed = true;
                StandardError.WriteLine("cilplan: " + planPath + ": " + error.Message);
            }
        }
    }

    // Optimizing this loop in mid-run would take as long as compiling dozens of instances.
    [MethodImpl(MethodImplOptions.NoOptimization)]
    private void CompileAll(Schedule checkedSchedule)
    {
        Instance?[] instances = checkedSchedule.Decode();
        int left = instances.Length;
        while (left > 0 && !isExiting && Refresh() is not null)
        {
            // A new assembly can make an earlier instance ready, so the walk then starts again.
            for (int turn = 0; turn < instances.Length && !hasNewAssembly && !isExiting; turn++)
            {
                if (instances[turn] is not { } instance)
                {
                    continue;
                }
                int awaited = instance.Awaited;
                if (awaited < 0)
                {
                    instances[turn] = null;
                    left--;
                    Compile(instance);
                }
                else if (checkedSchedule.TryLoadEarly(awaited))
                {
                    hasNewAssembly = true;
                }
            }
            if (left > 0 && !hasNewAssembly)
            {
                wake.WaitOne();
            }
        }
    }

    private void Compile(Instance instance)
    {
        long started = Environment.TickCount64;
        if ((spareCore.Exists || !instance.IsGuess) && instance.TryCompile())
        {
            Count();
        }
        spareCore.Spent(Environment.TickCount64 - started);
    }

    /// <summary>Keeps the count on disk, so that it is right however the program ends.</summary>
    private void Count()
    {
        if (tallyPath is not null)
        {
            tally ??= File.OpenHandle(tallyPath, FileMode.Create, FileAccess.Write);
            RandomAccess.Write(tally, BitConverter.GetBytes(++compiled), 0);
        }
    }
}
