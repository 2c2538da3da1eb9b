using System;
using System.Diagnostics.Tracing;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Cilplan;

/// <summary>Listens for the methods that the JIT compiles for the first time.</summary>
internal sealed class Recorder : EventListener
{
    private const string RuntimeEvents = "Microsoft-Windows-DotNETRuntime";
    private const EventKeywords JitKeyword = (EventKeywords)0x10;
    private const int MethodLoadVerbose = 143;
    private const int MethodIdField = 0;
    private const int FlagsField = 5;
    private const uint DynamicFlag = 0x1;
    private const int DrainMilliseconds = 10_000;

    // Static, because events can arrive before the base constructor has returned.
    private static readonly ManualResetEvent drained = new(false);
    private static Recording? recording;
    private static nint lastMethod;
    private static long ownThread;

    /// <summary>Which kind of code an event is for, from bits 7 to 9 of its flags.</summary>
    private enum Tier : uint
    {
        Tier1 = 4,
        OnStackReplacement = 5,
        Tier1Instrumented = 7,
    }

    public static void Start(Recording to)
    {
        recording = to;
        lastMethod = typeof(Recorder).GetMethod(nameof(Last))!.MethodHandle.Value;
        var recorder = new Recorder();
        AppDomain.CurrentDomain.ProcessExit += (_, _) => recorder.Drain();
        AppDomain.CurrentDomain.UnhandledException += (_, _) => recorder.Drain();
    }

    /// <summary>Events arrive late but in order, so the one for this method follows all the program's.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Last()
    {
    }

    protected override void OnEventSourceCreated(EventSource source)
    {
        if (source.Name == RuntimeEvents)
        {
            EnableEvents(source, EventLevel.Verbose, JitKeyword);
        }
    }

    protected override void OnEventWritten(EventWrittenEventArgs written)
    {
        if (written.EventId != MethodLoadVerbose || written.Payload is not { } fields)
        {
            return;
        }
        var handle = (nint)(ulong)fields[MethodIdField]!;
        uint flags = (uint)fields[FlagsField]!;
        bool isRecompiled = (Tier)(flags >> 7 & 7) is Tier.Tier1 or Tier.OnStackReplacement or Tier.Tier1Instrumented;
        if (handle == lastMethod)
        {
            drained.Set();
        }
        else if ((flags & DynamicFlag) == 0 && !isRecompiled && !IsOwn(written))
        {
            Add(RuntimeMethodHandle.FromIntPtr(handle));
        }
    }

    /// <summary>Whether the method was compiled for the thread that delivers events.</summary>
    private static bool IsOwn(EventWrittenEventArgs written)
    {
        if (ownThread == 0)
        {
            const BindingFlags Hidden = BindingFlags.Static | BindingFlags.NonPublic;
            ownThread = typeof(Thread).GetProperty("CurrentOSThreadId", Hidden)?.GetValue(null) is ulong id ? (long)id : -1;
        }
        return written.OSThreadId == ownThread;
    }

    private static void Add(RuntimeMethodHandle handle)
    {
        try
        {
            // Without a type, this overload also takes the methods of generic types.
            MethodBase method = MethodBase.GetMethodFromHandle(handle, default)!;
            if (method.Module != typeof(Recorder).Module && !method.Module.Assembly.IsDynamic)
            {
                recording!.Add(method);
            }
        }
        catch (Exception)
        {
            // Reflection cannot name the method. An exception here would end the program.
        }
    }

    private void Drain()
    {
        Last();
        drained.WaitOne(DrainMilliseconds);
    }
}
