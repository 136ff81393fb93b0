"""A notification service that knows neither clicks nor markup. Prints each body and its actions as a line of JSON."""
import json
import sys

from gi.repository import Gio, GLib

SERVICE = "org.freedesktop.Notifications"
NOTIFY_ARGS = "".join(f'<arg type="{kind}" direction="in"/>' for kind in ["s", "u", "s", "s", "s", "as", "a{sv}", "i"])
INTERFACE = f"""<node><interface name="{SERVICE}">
  <method name="GetCapabilities"><arg type="as" direction="out"/></method>
  <method name="Notify">{NOTIFY_ARGS}<arg type="u" direction="out"/></method>
</interface></node>"""


def answer(_bus, _sender, _path, _interface, method, args, invocation):
    if method == "GetCapabilities":
        invocation.return_value(GLib.Variant("(as)", [["body"]]))
    else:
        print(json.dumps({"body": args[4], "actions": args[5]}), flush=True)
        invocation.return_value(GLib.Variant("(u)", [1]))


bus = Gio.bus_get_sync(Gio.BusType.SESSION)
bus.register_object("/org/freedesktop/Notifications", Gio.DBusNodeInfo.new_for_xml(INTERFACE).interfaces[0], answer)
Gio.bus_own_name_on_connection(bus, SERVICE, 0, lambda *_: print("ready", file=sys.stderr, flush=True))
GLib.MainLoop().run()
