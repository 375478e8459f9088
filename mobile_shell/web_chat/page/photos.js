// A phone's photo is megabytes, may be HEIC, and says where it was taken. The chat gets only a small JPEG of it.

const LONGEST = 1800;

async function shrink(file) {
  const canvas = Object.assign(document.createElement("canvas"), { width: 1, height: 1 });
  const picture = await createImageBitmap(file);
  const scale = Math.min(1, LONGEST / Math.max(picture.width, picture.height));
  canvas.width = Math.ceil(picture.width * scale);
  canvas.height = Math.ceil(picture.height * scale);
  const context = Object.assign(canvas.getContext("2d"), { fillStyle: "white", imageSmoothingQuality: "high" });
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.7));
}

// Flet's file picker reads what was chosen with this. What is no picture arrives empty, and the chat says so.
const { readAsArrayBuffer } = FileReader.prototype;
FileReader.prototype.readAsArrayBuffer = function (blob) {
  if (!(blob instanceof File)) return readAsArrayBuffer.call(this, blob);
  shrink(blob)
    .catch(() => new Blob())
    .then((small) => readAsArrayBuffer.call(this, small));
};
