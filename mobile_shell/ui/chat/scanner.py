"""The dialog that reads a QR code with the camera, or from a picture."""

import asyncio

import flet as ft
import flet_camera as fc

from mobile_shell.chat.scanning import MAX_PIXELS, read_qr
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.base_window import BaseWindow, Dialog, Sheet
from mobile_shell.words import t

_PAUSE = 0.3


async def scan(window: BaseWindow) -> str | None:
    """The text of a QR code, or None if the user closes the dialog."""
    scanner = _Scanner(window)
    await scanner.dialog.closed.wait()
    return scanner.found


class _Scanner:
    """One scan: its dialog, the camera while that is open, and what was found."""

    def __init__(self, window: BaseWindow) -> None:
        self.found: str | None = None
        self._window, self._filming = window, window.can_film
        self._notice: tuple[str, ft.ColorValue] | None = None
        self._camera = ft.Ref[fc.Camera]()
        self._frames: asyncio.Queue[bytes] = asyncio.Queue(1)
        self._picker = ft.FilePicker()
        self.dialog = window.show_dialog(self._draw, subject=scan)

    def _draw(self, dialog: Dialog) -> Sheet:
        filming, notice = self._window.use_model(lambda: (self._filming, self._notice))
        # Flet cancels the task when it runs the clean-up. Taking the camera off the page turns it off.
        ft.use_effect(self._watch, [], cleanup=lambda: None)
        view, words = None, t("Choose a photo or a screenshot of the code.", "请选择二维码的照片或截图。")
        if self._window.page.web and not self._window.can_film:
            words = t("Take a photo of the code, or choose one that you have.", "请拍下二维码，或选择已有的图片。")
        if filming:
            camera = fc.Camera(on_stream_image=self._take_frame, ref=self._camera)
            view = ft.Container(
                camera, height=300, bgcolor=ft.Colors.BLACK, border_radius=16, alignment=ft.Alignment.CENTER
            )
            words = t("Point the camera at the code.", "请将摄像头对准二维码。")
        note = widgets.notice(notice[0], color=notice[1]) if notice else widgets.muted(words, 14)
        choose = widgets.button(t("Choose a picture", "选择图片"), self._choose, icon=ft.Icons.IMAGE_OUTLINED)
        return Sheet(t("Scan a QR code", "扫描二维码"), widgets.column(view, note), [choose])

    async def _read(self, picture: bytes) -> list[str]:
        return await asyncio.to_thread(read_qr, picture, max_pixels=self._window.max_pixels or MAX_PIXELS)

    def _end(self, text: str) -> None:
        if not self.dialog.closed.is_set():
            self.found = text
            self.dialog.close()

    def _say(self, text: str, color: ft.ColorValue = theme.CAUTION) -> None:
        self._notice = text, color
        self._window.redraws.request_now()

    @property
    def _live_camera(self) -> fc.Camera:
        """Each render makes a new control, and only the last can be called."""
        if not self._camera.current:
            raise RuntimeError("The camera has left the page.")
        return self._camera.current

    def _take_frame(self, event: fc.CameraImageEvent) -> None:
        if self._frames.full():
            self._frames.get_nowait()
        self._frames.put_nowait(event.bytes)

    async def _watch(self) -> None:
        if not self._filming:
            return
        try:
            lenses = await self._live_camera.get_available_cameras()
            lens = next((each for each in lenses if each.lens_direction == fc.CameraLensDirection.BACK), lenses[0])
            await self._live_camera.initialize(
                lens, fc.ResolutionPreset.HIGH, enable_audio=False, image_format_group=fc.ImageFormatGroup.JPEG
            )
            # Browsers give no stream of frames. Phones do, and would make a shutter's sound for each picture.
            if streams := await self._live_camera.supports_image_streaming():
                await self._live_camera.start_image_stream()
            while True:
                frame = await (self._frames.get() if streams else self._live_camera.take_picture())
                if len(texts := await self._read(frame)) == 1:
                    self._end(texts[0])
                    return
                await asyncio.sleep(_PAUSE)
        except (RuntimeError, TimeoutError, IndexError, ValueError):
            self._filming = False
            self._say(
                t(
                    "There is no camera, or Pagewire may not use it. Choose a picture of the code instead.",
                    "没有摄像头，或 Pagewire 无权使用。请改为选择二维码图片。",
                )
            )

    async def _choose(self) -> None:
        # A phone hands over a new photo well after the page is back in front.
        files = await self._picker.pick_files(
            file_type=ft.FilePickerFileType.IMAGE, with_data=True, cancel_upload_on_window_blur=False
        )
        if not files:
            return
        self._say(t("Reading the picture…", "正在识别图片…"), theme.MUTED)
        try:
            texts = set(await self._read(files[0].bytes or b""))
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
