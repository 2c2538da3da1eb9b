using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Cilplan;

/// <summary>
/// Writes to standard error without <c>Console</c>, whose assembly the program may never load and
/// whose writer it may have replaced.
/// </summary>
internal static unsafe class StandardError
{
    private const int UnixDescriptor = 2;
    private const int WindowsHandle = -12;

    public static void WriteLine(string text)
    {
        byte[] line = Encoding.UTF8.GetBytes(text.Replace('\r', ' ').Replace('\n', ' ') + Environment.NewLine);
        try
        {
            fixed (byte* bytes = line)
            {
                uint written;
                _ = OperatingSystem.IsWindows()
                    ? WriteFile(GetStdHandle(WindowsHandle), bytes, line.Length, &written, 0)
                    : Write(UnixDescriptor, bytes, line.Length);
            }
        }
        catch (TypeLoadException)
        {
            // There is nowhere left to report a missing system library.
        }
    }

    [DllImport("libc", EntryPoint = "write")]
    private static extern nint Write(int descriptor, byte* bytes, nint length);

    [DllImport("kernel32")]
    private static extern nint GetStdHandle(int which);

    [DllImport("kernel32")]
    private static extern int WriteFile(nint file, byte* bytes, int length, uint* written, nint overlapped);
}
