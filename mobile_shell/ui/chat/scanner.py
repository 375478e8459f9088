"""The dialog that reads a QR code with the camera, or from a picture."""

import asyncio

import flet as ft
import flet_camera as fc

from mobile_shell.chat.scanning import read_qr
from mobile_shell.ui import parts, theme
from mobile_shell.ui.window import Dialog, Window
from mobile_shell.words import t

_PAUSE = 0.3


async def scan(window: Window) -> str | None:
    """The text of a QR code, or None if the person closes the dialog."""
    return await _Scanner(window).run()


class _Scanner:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._found: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self._frames: asyncio.Queue[bytes] = asyncio.Queue(1)
        self._picker = ft.FilePicker()
        self._view = ft.Container(
            height=300, bgcolor=ft.Colors.BLACK, border_radius=16, alignment=ft.Alignment.CENTER, visible=False
        )
        self._note = ft.Container(
            parts.muted(t("Choose a photo or a screenshot of the code.", "请选择二维码的照片或截图。"), 14)
        )

    async def run(self) -> str | None:
        page, camera = self._window.page, None
        if page.web or page.platform in (ft.PagePlatform.ANDROID, ft.PagePlatform.IOS):
            camera = self._view.content = fc.Camera(on_stream_image=self._take_frame)
            self._view.visible = True
            self._note.content = parts.muted(t("Point the camera at the code.", "请将摄像头对准二维码。"), 14)
        choose = parts.button(t("Choose a picture", "选择图片"), self._choose, icon=ft.Icons.IMAGE_OUTLINED)
        title, content = t("Scan a QR code", "扫描二维码"), parts.column(self._view, self._note)
        dialog = self._window.show_dialog(Dialog(title, content, [choose], on_dismiss=lambda: self._end(None)))
        watching = asyncio.create_task(self._watch(camera)) if camera else None
        try:
            return await self._found
        finally:
            if watching:
                watching.cancel()
            # Taking the camera off the page turns it off.
            self._window.close_dialog(dialog)

    def _end(self, text: str | None) -> None:
        if not self._found.done():
            self._found.set_result(text)

    def _say(self, text: str, color: ft.ColorValue = theme.CAUTION) -> None:
        if not self._found.done():
            self._note.content = parts.notice(text, color=color)
            self._window.page.update(self._view, self._note)

    def _take_frame(self, event: fc.CameraImageEvent) -> None:
        ft.context.disable_auto_update()  # type: ignore[no-untyped-call]
        if self._frames.full():
            self._frames.get_nowait()
        self._frames.put_nowait(event.bytes)

    async def _watch(self, camera: fc.Camera) -> None:
        try:
            lenses = await camera.get_available_cameras()
            lens = next((each for each in lenses if each.lens_direction == fc.CameraLensDirection.BACK), lenses[0])
            await camera.initialize(
                lens, fc.ResolutionPreset.HIGH, enable_audio=False, image_format_group=fc.ImageFormatGroup.JPEG
            )
            # Browsers give no stream of frames. Phones do, and would make a shutter's sound for each picture.
            if streams := await camera.supports_image_streaming():
                await camera.start_image_stream()
            while True:
                frame = await (self._frames.get() if streams else camera.take_picture())
                if len(texts := await asyncio.to_thread(read_qr, frame)) == 1:
                    self._end(texts[0])
                    return
                await asyncio.sleep(_PAUSE)
        except (RuntimeError, TimeoutError, IndexError, ValueError):
            self._view.visible = False
            self._say(
                t(
                    "There is no camera, or Pagewire may not use it. Choose a picture of the code instead.",
                    "没有摄像头，或 Pagewire 无权使用。请改为选择二维码图片。",
                )
            )

    async def _choose(self) -> None:
        files = await self._picker.pick_files(file_type=ft.FilePickerFileType.IMAGE, with_data=True)
        if not files:
            return
        try:
            texts = set(await asyncio.to_thread(read_qr, files[0].bytes or b""))
        except ValueError as mistake:
            self._say(str(mistake), theme.BAD)
            return
        if len(texts) == 1:
            self._end(texts.pop())
        elif texts:
            self._say(t("This picture has several codes. Crop it to one.", "图片中有多个二维码，请裁剪到只剩一个。"))
        else:
            self._say(
                t(
                    "No QR code can be read in this picture. Try a closer one.",
                    "无法识别图片中的二维码，请靠近一些再拍。",
                )
            )
