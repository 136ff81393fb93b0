"""A desktop's tray, as far as D-Bus can tell. Prints its icon's state as a line of JSON whenever that changes.

A line on stdin clicks the menu item with that label, or the icon itself if it is empty.
"""
import hashlib
import json
import sys

from gi.repository import Gio, GLib

WATCHER = "org.kde.StatusNotifierWatcher"
ITEM = "org.kde.StatusNotifierItem"
MENU = "com.canonical.dbusmenu"
INTERFACE = f"""<node><interface name="{WATCHER}">
  <method name="RegisterStatusNotifierItem"><arg type="s" direction="in"/></method>
</interface></node>"""

bus = Gio.bus_get_sync(Gio.BusType.SESSION)
app = None


def call(path, interface, method, signature, *args):
    return bus.call_sync(app, path, interface, method, GLib.Variant(signature, args), None, 0, GLib.MAXINT).unpack()


def properties():
    return call("/StatusNotifierItem", "org.freedesktop.DBus.Properties", "GetAll", "(s)", ITEM)[0]


def menu():
    _, (_, _, items) = call(properties()["Menu"], MENU, "GetLayout", "(iias)", 0, -1, [])
    return [(item["label"], number) for number, item, _ in items if item.get("label")]


def report(*_):
    # The menu is the last to change, so what is read after it is as new.
    labels = [label for label, _ in menu()]
    item = properties()
    picture = hashlib.sha256(bytes(item["IconPixmap"][0][2])).hexdigest()
    print(json.dumps({"picture": picture, "tooltip": item["ToolTip"][3], "menu": labels}))
    sys.stdout.flush()


def register(_bus, sender, _path, _interface, _method, _args, invocation):
    global app
    app = sender
    invocation.return_value(None)
    bus.signal_subscribe(sender, None, None, None, None, 0, report)
    GLib.idle_add(report)


def click(*_):
    line = sys.stdin.readline()
    if not line:
        sys.exit()
    if label := line.rstrip("\n"):
        call(properties()["Menu"], MENU, "Event", "(isvu)", dict(menu())[label], "clicked", GLib.Variant("i", 0), 0)
    else:
        call("/StatusNotifierItem", ITEM, "Activate", "(ii)", 0, 0)
    return True


bus.register_object("/StatusNotifierWatcher", Gio.DBusNodeInfo.new_for_xml(INTERFACE).interfaces[0], register)
Gio.bus_own_name_on_connection(bus, WATCHER, 0, lambda *_: print("ready", file=sys.stderr, flush=True))
GLib.io_add_watch(sys.stdin, GLib.PRIORITY_DEFAULT, GLib.IO_IN, click)
GLib.MainLoop().run()
