#include "boot/firmware/serial.h"

#include "boot/firmware/uefi.h"
#include "lib/frame.h"
#include "lib/text.h"
#include "lib/x86/insn.h"

static EFI_GUID serial_guid = SERIAL_IO_PROTOCOL;

static SERIAL_IO_INTERFACE *port_beneath(EFI_HANDLE console)
{
	EFI_DEVICE_PATH *path = uefi_protocol(console, (EFI_GUID)DEVICE_PATH_PROTOCOL);
	EFI_HANDLE port;

	if (!path || EFI_ERROR(uefi.boot->LocateDevicePath(&serial_guid, &path, &port)))
		return NULL;
	return uefi_protocol(port, serial_guid);
}

static SERIAL_IO_INTERFACE *console_port(void)
{
	EFI_GUID guid = SIMPLE_TEXT_OUTPUT_PROTOCOL;
	SERIAL_IO_INTERFACE *port = NULL;
	EFI_HANDLE *consoles;
	UINTN count;

	if (EFI_ERROR(uefi.boot->LocateHandleBuffer(ByProtocol, &guid, NULL, &count, &consoles)))
		return NULL;
	for (size_t i = 0; i < count && !port; i++)
		port = port_beneath(consoles[i]);
	uefi.boot->FreePool((void *)consoles);
	return port;
}

/* Serial-over-LAN is often the second port, so the one that carries a console comes first. */
static SERIAL_IO_INTERFACE *find_port(void)
{
	void *port = console_port();

	if (!port && EFI_ERROR(uefi.boot->LocateProtocol(&serial_guid, NULL, &port)))
		return NULL;
	return port;
}

/* A write that times out says how far it came. Only one that makes no headway has failed. */
static bool write_all(SERIAL_IO_INTERFACE *port, struct text text)
{
	for (size_t done = 0; done < text.length;) {
		UINTN size = text.length - done;
		const EFI_STATUS status = port->Write(port, &size, (void *)(text.at + done));

		if (!size || (EFI_ERROR(status) && status != EFI_TIMEOUT))
			return false;
		done += size;
	}
	return true;
}

bool serial_write_line(const char *line)
{
	static bool given_up;

	if (given_up)
		return false;

	/* Not kept: a USB or BMC port can go away, and its protocol is then freed. */
	SERIAL_IO_INTERFACE *port = find_port();

	given_up = !port || !write_all(port, text_of(line)) || !write_all(port, text_of("\r\n"));
	return !given_up;
}

uint32_t serial_boot_id(void)
{
	EFI_TIME now = {};

	/* Should the clock fail, the TSC alone will do. */
	uefi.system->RuntimeServices->GetTime(&now, NULL);
	return frame_checksum(&now, sizeof(now)) ^ (uint32_t)tsc_read();
}
