"""What the pages say, in English and in Chinese."""

WORDS = {
    "connect": ("Connect {name} to your apps?", "将 {name} 连接到你的应用？"),
    "connect.text": (
        "Continue only if you have just asked for this in {name}. You will sign in, and then choose in your Pagewire "
        "shell which apps it may use.",
        "只有在你刚刚从 {name} 发起连接时才继续。登录后，你将在 Pagewire 中选择它可以使用哪些应用。",
    ),
    "publisher": ("Published by", "发布者"),
    "publisher.none": ("Unknown. It chose its own name.", "未知，名称由它自己填写。"),
    "destination": ("Access goes to", "访问权限交给"),
    "destination.local": ("A program on this device ({place})", "此设备上的程序（{place}）"),
    "local": (
        "Any program on this device could use that name.",
        "此设备上的任何程序都可以使用这个名称。",
    ),
    "account": ("Signed in as", "登录身份"),
    "continue": ("Continue", "继续"),
    "cancel": ("Cancel", "取消"),
    "again": ("Try again", "重试"),
    "back": ("Go back to {name}", "返回 {name}"),
    "details": ("For your administrator: {details}", "供管理员参考：{details}"),
    "script": ("This page needs JavaScript.", "此页面需要 JavaScript。"),
    "looking": ("Looking for your shell…", "正在查找你的 Pagewire…"),
    "looking.text": ("This takes a moment.", "请稍候。"),
    "asking": ("Confirm in your shell", "请在 Pagewire 中确认"),
    "asking.text": (
        "Switch to Pagewire and choose which apps {name} may use. Allow it only if you see this number there:",
        "切换到 Pagewire，选择 {name} 可以使用的应用。只有在那里看到这个数字时才允许：",
    ),
    "away": ("Open your shell", "请打开 Pagewire"),
    "away.text": (
        "Start Pagewire on your computer or phone, or switch to it, and be signed in there with the account below. "
        "This page will go on by itself.",
        "请在电脑或手机上启动或切换到 Pagewire，并确认已用下面的账号登录。此页面会自动继续。",
    ),
    "absent": ("Your shell was not found", "没有找到你的 Pagewire"),
    "absent.text": (
        "Open Pagewire on your computer or phone, sign in there with the account below, and try again.",
        "请在电脑或手机上打开 Pagewire，用下面的账号登录，然后重试。",
    ),
    "allowed": ("{name} is allowed", "已允许 {name}"),
    "allowed.text": (
        "You can end its access at any time, under Share in your shell.",
        "你可以随时在 Pagewire 的“共享”中结束它的访问。",
    ),
    "denied": ("Refused in your shell", "已在 Pagewire 中拒绝"),
    "denied.text": ("{name} was given no access.", "{name} 没有获得任何访问权限。"),
    "late": ("Not confirmed in time", "未及时确认"),
    "late.text": ("{name} was given no access. You can ask again.", "{name} 没有获得任何访问权限。你可以重试。"),
    "busy": ("Too many requests are waiting", "等待中的请求过多"),
    "busy.text": (
        "Close the other tabs that show this page, and try again.",
        "请关闭显示此页面的其他标签页，然后重试。",
    ),
    "broken": ("The connection broke", "连接已中断"),
    "broken.text": ("Check your network, and try again.", "请检查网络，然后重试。"),
    "expired": ("This request has expired", "此请求已失效"),
    "expired.text": (
        "It is too old, or was started in another browser, or cookies are blocked. Connect again from your host.",
        "它已过期、是在另一个浏览器中发起的，或者 Cookie 被禁用了。请回到你的 AI 应用重新连接。",
    ),
    "client": ("This host cannot be identified", "无法识别此 AI 应用"),
    "client.text": (
        "Remove Pagewire from the host and add it again. If that does not help, tell your administrator.",
        "请从该应用中移除 Pagewire 后重新添加。如果仍然不行，请联系管理员。",
    ),
    "redirect": ("This link is not safe to follow", "此链接不安全"),
    "redirect.text": (
        "It would send your access to an address that the host did not register. Nothing was shared.",
        "它会把你的访问权限发送到该应用未登记的地址。没有共享任何内容。",
    ),
    "request": ("The host's request is not valid", "AI 应用的请求无效"),
    "request.text": (
        "Nothing was shared. Check the address that the host was given, or update the host.",
        "没有共享任何内容。请检查填入该应用的地址，或更新该应用。",
    ),
    "signin": ("You are not signed in", "你尚未登录"),
    "unavailable": ("The relay is having trouble", "中继暂时出现问题"),
    "unavailable.text": ("Nothing was shared. Try again shortly.", "没有共享任何内容，请稍后重试。"),
}
