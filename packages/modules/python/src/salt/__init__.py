import builtins

builtins.__salt_system_encoding__ = "utf-8"
