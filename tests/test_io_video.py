import struct
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from dimtarget import io
from dimtarget.io._video_stream import VideoStream

MOV = Path(__file__).resolve().parents[2] / "shared" / "data" / "formats" / "dark-particles.mov"
B_FRAMES = {"g": "10", "bf": "2"}
KINDS = [
    ("a.mp4", "h264", B_FRAMES),
    ("a.mp4", "h264", {**B_FRAMES, "x264-params": "open-gop=1"}),
    ("a.mkv", "h264", B_FRAMES),
    ("a.avi", "h264", B_FRAMES),
    ("a.avi", "mpeg4", {"g": "3"}),
    ("a.mkv", "ffv1", {}),
    ("a.ts", "h264", B_FRAMES),
    ("a.h264", "h264", B_FRAMES),
    ("a.mpg", "mpeg2video", B_FRAMES),
    ("a.mpg", "mpeg1video", {"g": "12", "qmax": "2"}),
    ("a.mpg", "h264", B_FRAMES),
    ("a.vob", "mpeg2video", {**B_FRAMES, "qmax": "2"}),
    ("a.ts", "mpeg2video", B_FRAMES),
    ("a.avi", "mpeg4", B_FRAMES),
]


def moving(count=40):
    scene = np.random.default_rng(0).integers(20, 230, (32, 48 + count), np.uint8)
    return [np.dstack([scene[:, shift : shift + 48]] * 3) for shift in range(count)]


def encode(
    path,
    pictures,
    codec="ffv1",
    options=None,
    *,
    given="rgb24",
    stored="yuv420p",
    ticks=None,
    sound=0,
    tick=Fraction(1, 25),
    layout="faststart",
):
    header_first = {"movflags": layout} if path.suffix == ".mp4" else {}
    with av.open(path, "w", options=header_first) as container:
        stream = container.add_stream(codec, 25, options)
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.pix_fmt, stream.codec_context.time_base = stored, tick
        if sound:
            audio = container.add_stream("aac", 8000, layout="mono")
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * sound), "f4"), "fltp", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            container.mux([*audio.encode(silence), *audio.encode(None)])
        for stamp, picture in zip(ticks or range(len(pictures)), pictures, strict=True):
            frame = av.VideoFrame.from_ndarray(picture, format=given)
            frame.pts, frame.time_base = stamp, tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


@pytest.mark.parametrize(
    ("layout", "shape", "dtype", "top"),
    [
        ("gray16le", (3, 9, 11), np.uint16, 65535),
        ("gray12le", (3, 9, 11), np.uint16, 4095),
        ("gray", (3, 9, 11), np.uint8, 255),
        ("gbrp16le", (3, 9, 11, 3), np.uint16, 65535),
        ("gbrp10le", (3, 9, 11, 3), np.uint16, 1023),
    ],
)
def test_lossless_video_keeps_its_values(tmp_path, layout, shape, dtype, top):
    clip = np.random.default_rng(0).integers(0, top, shape, dtype)
    path = encode(tmp_path / "a.mkv", clip, given=layout, stored=layout)
    assert_array_equal(np.stack(list(io.frames(path))), clip, strict=True)


@pytest.mark.parametrize(("stored", "dtype"), [("yuv420p", "u1"), ("yuv422p10le", "u2"), ("bgr0", "u1")])
def test_grey_stored_as_colour_is_one_channel(tmp_path, stored, dtype):
    pictures = moving(2)
    first, _ = io.frames(encode(tmp_path / "a.mkv", pictures, stored=stored))
    assert (first.shape, first.dtype) == ((32, 48), dtype)
    assert np.corrcoef(first.ravel(), pictures[0][..., 0].ravel())[0, 1] > 0.9999


def test_colour_clip_that_starts_black_keeps_one_shape(tmp_path):
    pictures = [np.full((16, 16, 3), (5 * step, 0, 0), np.uint8) for step in range(40)]
    clip = np.stack(list(io.frames(encode(tmp_path / "a.mkv", pictures))))
    assert_allclose(clip, pictures, atol=3)


def test_times_show_dropped_frames(tmp_path):
    path = encode(tmp_path / "a.mkv", moving(5), ticks=[10, 11, 12, 17, 18])
    assert_allclose([frame.time for frame in io.read_frames(path)], [0, 0.04, 0.08, 0.28, 0.32])
    assert [frame.index for frame in io.read_frames(path, start=3)] == [3, 4]


@pytest.mark.parametrize(("name", "codec", "options"), KINDS)
def test_any_start_gives_the_frames_of_a_whole_run(tmp_path, name, codec, options):
    with io.open_source(encode(tmp_path / name, moving(), codec, options)) as source:
        whole = list(source.frames())
        assert (source.count, len(whole), source.shape, source.is_clip) == (40, 40, (32, 48), True)
        assert_allclose([frame.time for frame in whole], np.arange(40) / 25)
        for start in (*range(1, 41), 90):
            part = list(source.frames(start, start + 3))
            assert [(f.index, f.time) for f in part] == [(f.index, f.time) for f in whole[start : start + 3]]
            assert_array_equal([f.pixels for f in part], [f.pixels for f in whole[start : start + 3]])


def test_late_start_decodes_from_the_nearest_key_frame(tmp_path, monkeypatch):
    decoded, decode = [], VideoStream.decode
    with io.open_source(encode(tmp_path / "a.mp4", moving(200), "h264", B_FRAMES)) as source:
        source.read()
        monkeypatch.setattr(
            VideoStream, "decode", lambda *args: (decoded.append(f) or f for f in decode(*args))
        )
        assert source.read(185).index == 185
    assert 1 <= len(decoded) <= 10


@pytest.mark.parametrize(("name", "codec", "options"), KINDS[:6])
@pytest.mark.parametrize("share", [0.5, 0.62, 0.8])
@pytest.mark.parametrize("start", [0, 4])
def test_truncated_video_gives_its_frames_then_raises(tmp_path, name, codec, options, share, start):
    path = encode(tmp_path / name, moving(80), codec, options)
    whole = list(io.frames(path, start=start))
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    got = []
    with pytest.raises(io.ReadError, match=rf"{name}.*cut short"):
        got.extend(io.frames(path, start=start))
    assert len(got) >= 5
    assert_array_equal(got, whole[: len(got)])


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.ts", "h264", B_FRAMES),
        ("a.m2ts", "h264", B_FRAMES),
        ("a.ts", "mpeg2video", {**B_FRAMES, "qmax": "2"}),
        ("a.h264", "h264", {"g": "1"}),
        ("a.m2v", "mpeg2video", {"g": "1", "qmax": "2"}),
        ("a.mjpeg", "mjpeg", {"strict": "-1", "color_range": "pc"}),
        ("a.mxf", "mpeg2video", B_FRAMES),
        ("a.y4m", "rawvideo", {}),
    ],
)
def test_a_frame_cut_in_two_is_never_given(tmp_path, name, codec, options):
    path = encode(tmp_path / name, moving(), codec, options)
    whole, got = list(io.frames(path)), []
    with av.open(path) as container:
        packet = [packet for packet in container.demux(video=0) if packet.size][25]
    path.write_bytes(path.read_bytes()[: packet.pos + packet.size * 3 // 4])
    with pytest.raises(io.ReadError, match=r"cut short"):
        got.extend(io.frames(path))
    assert len(whole) == 40 and len(got) >= 20
    assert_array_equal(got, whole[: len(got)])


@pytest.mark.parametrize("kept", [8, 30, 100, 300])
def test_a_cut_in_a_fragment_shows(tmp_path, kept):
    path = encode(tmp_path / "a.mp4", moving(), "h264", B_FRAMES, layout="frag_keyframe+empty_moov")
    data = path.read_bytes()
    path.write_bytes(data[: data.rindex(b"moof") - 4 + kept])
    with pytest.raises(io.ReadError, match="damaged"):
        list(io.frames(path))


def test_damage_is_timed_from_the_first_frame(tmp_path):
    path = encode(tmp_path / "a.ts", moving(), "h264", {"g": "1"}, ticks=range(2500, 2540))
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(io.ReadError, match=r"after 1\.52 s"):
        list(io.frames(path))


def test_a_late_start_has_the_palette(tmp_path):
    greys = np.repeat(np.arange(255, -1, -1, dtype=np.uint8), 4).reshape(256, 4)
    greys[:, 0] = 255
    with av.open(path := tmp_path / "a.avi", "w") as container:
        stream = container.add_stream("rawvideo", 25, width=16, height=16, pix_fmt="pal8")
        for level in range(5):
            frame = av.VideoFrame.from_ndarray((np.full((16, 16), level, np.uint8), greys), format="pal8")
            container.mux(stream.encode(frame))
    with io.open_source(path) as source:
        assert [source.read(index).pixels[0, 0] for index in (4, 3, 2)] == [251, 252, 253]


def test_a_short_grey_clip_is_decoded_once(tmp_path, monkeypatch):
    decoded, decode = [], VideoStream.decode
    with io.open_source(encode(tmp_path / "a.mp4", moving(), "h264")) as source:
        monkeypatch.setattr(
            VideoStream, "decode", lambda *args: (decoded.append(f) or f for f in decode(*args))
        )
        assert len(list(source.frames())) == len(decoded) == 40


@pytest.mark.skipif(".avif" not in Image.registered_extensions(), reason="this Pillow writes no AVIF")
@pytest.mark.parametrize("count", [1, 5])
def test_avif_is_a_still_or_a_clip_without_its_cover(tmp_path, count):
    first, *rest = (Image.new("L", (32, 16), 40 * n) for n in range(count))
    first.save(tmp_path / "a.avif", save_all=True, append_images=rest, duration=50, max_threads=1)
    with io.open_source(tmp_path / "a.avif") as source:
        assert source.is_clip == source.has_times == (count > 1)
        assert_allclose([frame.pixels.mean() for frame in source.frames()], 40 * np.arange(count), atol=2)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_longer_sound_is_not_truncation(tmp_path, name):
    assert len(list(io.frames(encode(tmp_path / name, moving(), "h264", sound=4)))) == 40


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_cut_in_the_last_frames_shows_beside_sound(tmp_path, name):
    path = encode(tmp_path / name, moving(50), "h264", {"bf": "0", "g": "1"}, sound=2)
    with av.open(path) as container:
        places = [packet.pos for packet in container.demux(video=0) if packet.size]
    path.write_bytes(path.read_bytes()[: places[-2]])
    with pytest.raises(io.ReadError, match="cut short"):
        list(io.frames(path))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_the_loss_of_one_last_b_frame_shows(tmp_path, name):
    path = encode(tmp_path / name, moving(31), "h264", {"x264-params": "bframes=2:b-adapt=0:scenecut=0"})
    whole, got = list(io.frames(path)), []
    with av.open(path) as container:
        places = [packet.pos for packet in container.demux(video=0) if packet.size]
    path.write_bytes(path.read_bytes()[: places[-1] - 8 * (name == "a.avi")])
    with pytest.raises(io.ReadError, match="cut short"):
        got.extend(io.frames(path))
    assert len(got) > 25
    assert_array_equal(got, whole[: len(got)])


@pytest.mark.parametrize("layout", ["frag_keyframe", "frag_keyframe+empty_moov"])
def test_count_of_a_fragmented_mp4(tmp_path, layout):
    with io.open_source(encode(tmp_path / "a.mp4", moving(), "h264", B_FRAMES, layout=layout)) as source:
        assert source.count == len(list(source.frames())) == 40


def test_frames_trimmed_by_an_edit_list_are_not_counted(tmp_path):
    path = encode(tmp_path / "a.mp4", moving(), "h264", B_FRAMES, ticks=range(-4, 36))
    with io.open_source(path) as source:
        whole = list(source.frames())
        assert source.count == len(whole) == 36
        assert_array_equal(source.read(3).pixels, whole[3].pixels)


@pytest.mark.parametrize("name", ["a.ts", "a.mp4", "a.mkv"])
@pytest.mark.parametrize(
    "ticks",
    [40 * np.arange(60) + np.random.default_rng(0).integers(0, 15, 60), np.cumsum([20] * 30 + [100] * 30)],
    ids=["jitter", "slowing"],
)
def test_rate_of_uneven_frames_is_their_mean_rate(tmp_path, name, ticks):
    path = encode(tmp_path / name, moving(60), "h264", ticks=ticks.tolist(), tick=Fraction(1, 1000))
    with io.open_source(path) as source:
        assert source.frame_rate == pytest.approx(59_000 / np.ptp(ticks), rel=0.01)
        assert_allclose([frame.time for frame in source.frames()], (ticks - ticks[0]) / 1000, atol=1e-6)
        assert source.count == 60


@pytest.mark.parametrize(("codec", "options"), [("h264", B_FRAMES), ("mpeg4", B_FRAMES), ("mpeg4", {})])
def test_dropped_frames_in_avi(tmp_path, codec, options):
    ticks = [*range(15), *range(22, 47)]
    with io.open_source(encode(tmp_path / "a.avi", moving(), codec, options, ticks=ticks)) as source:
        assert (source.count, source.frame_rate) == (40, 25)
        assert_allclose([frame.time for frame in source.frames()], np.divide(ticks, 25))
        assert source.read(20).time == pytest.approx(ticks[20] / 25)


def test_time_goes_on_through_joined_recordings(tmp_path):
    path = encode(tmp_path / "a.mpg", moving(20), "mpeg2video", {"qmax": "2"})
    path.write_bytes(path.read_bytes() * 2)
    assert_allclose([frame.time for frame in io.read_frames(path)], np.arange(40) / 25)
    assert_allclose([frame.time for frame in io.read_frames(path, start=25)], np.arange(25, 40) / 25)


@pytest.mark.parametrize(
    ("matrix", "as_shown"),
    [
        ((0, 1, -1, 0), lambda x: np.rot90(x, -1)),  # a phone held upright
        ((0, -1, 1, 0), np.rot90),
        ((-1, 0, 0, -1), lambda x: np.rot90(x, 2)),
        ((-1, 0, 0, 1), np.fliplr),
        ((0, 1, 1, 0), np.transpose),
    ],
)
def test_video_is_turned_as_players_show_it(tmp_path, matrix, as_shown):
    path = encode(tmp_path / "a.mp4", moving(3), "h264")
    shown, data = [as_shown(pixels) for pixels in io.frames(path)], bytearray(path.read_bytes())
    a, b, c, d = (value << 16 for value in matrix)
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(data)
    assert_array_equal(list(io.frames(path)), shown)
    with io.open_source(path) as source:
        assert source.shape == shown[0].shape
        assert_array_equal(source.read(2, window=np.s_[3:9, 5:20]).pixels, shown[2][3:9, 5:20])


def test_brief_colour_is_kept_or_refused_by_name(tmp_path, monkeypatch):
    pictures = [np.full((16, 16, 3), 100, np.uint8) for _ in range(40)]
    pictures[7][4:8, 4:8] = 200, 60, 60
    path = encode(tmp_path / "a.mkv", pictures, stored="yuv444p")
    assert_allclose(list(io.frames(path)), pictures, atol=2)
    monkeypatch.setattr("dimtarget.io._video.SHORT_CLIP", 0)
    with pytest.raises(io.ReadError, match=r"colour appears in frame 7.*channel_axis=-1"):
        list(io.frames(path))
    assert_allclose(list(io.frames(path, channel_axis=-1)), pictures, atol=2)


def test_transparent_pixels_of_a_video_are_masked(tmp_path):
    pictures = np.full((2, 8, 8, 4), 200, np.uint8)
    pictures[1, 2, 3, 3] = 0
    first, second = io.read_frames(encode(tmp_path / "a.mkv", pictures, given="bgra", stored="bgra"))
    assert first.mask is None and np.argwhere(second.mask).tolist() == [[2, 3]]


def test_a_second_video_stream_is_named_and_can_be_chosen(tmp_path, caplog):
    with av.open(path := tmp_path / "a.mkv", "w") as container:
        streams = [container.add_stream("ffv1", 25, width=16, height=16, pix_fmt="gray") for _ in range(2)]
        for level, stream in zip((10, 20), streams, strict=True):
            frame = av.VideoFrame.from_ndarray(np.full((16, 16), level, np.uint8), format="gray")
            container.mux([*stream.encode(frame), *stream.encode(None)])
    assert [io.read_still(path, extension=n).pixels[0, 0] for n in (None, 1)] == [10, 20]
    assert "video streams [0, 1]" in caplog.text


def test_playlist_is_not_followed(tmp_path):
    encode(tmp_path / "a.mkv", moving(2))
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.mkv\n")
    with pytest.raises(io.ReadError, match="not a PNG"):
        io.open_source(tmp_path / "list.mp4")


def test_enormous_video_is_refused(tmp_path):
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W60000 H60000 F25:1 Cmono\nFRAME\n" + bytes(100))
    with pytest.raises(io.ReadError, match=r"impossible size|exceed the limit"):
        io.open_source(tmp_path / "a.y4m")


@pytest.mark.parametrize("name", ["a.mp4", "a.mov", "a.mkv"])
def test_written_video_reads_back(tmp_path, name):
    pictures = [np.full((21, 33, 3), (200, 20 * step, 40), np.uint8) for step in range(8)]
    with io.video_writer(tmp_path / name, frame_rate=10) as video:
        for picture in pictures:
            video.write(picture)
    frames = list(io.read_frames(tmp_path / name))
    assert_allclose([frame.pixels[:21, :33] for frame in frames], pictures, atol=8)
    assert_allclose([frame.time for frame in frames], np.arange(8) / 10)


@pytest.mark.parametrize(
    ("pictures", "message"),
    [
        ([], "at least one"),
        ([np.zeros((4, 4, 3))], "uint8"),
        ([*moving(1), np.zeros((4, 4, 3), "u1")], "the first had"),
    ],
)
def test_failed_video_leaves_the_earlier_file(tmp_path, pictures, message):
    path = tmp_path / "a.mp4"
    path.write_text("earlier")
    with pytest.raises(ValueError, match=message), io.video_writer(path) as video:
        list(map(video.write, pictures))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.skipif(not MOV.exists(), reason="the sample files are absent")
def test_mov_of_another_program():
    with av.open(MOV) as container:
        reference = next(frame for n, frame in enumerate(container.decode(video=0)) if n == 260)
    with io.open_source(MOV) as source:
        frame = source.read(260)
        assert (source.count, frame.pixels.shape) == (480, (424, 640, 3))
    assert frame.time == pytest.approx(260 * 1001 / 24000)
    assert_array_equal(frame.pixels, reference.to_ndarray(format="rgb24"))
