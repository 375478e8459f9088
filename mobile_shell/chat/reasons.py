"""Why Pagewire failed a call, for the user. A failure's own sentence is in English, and advises an agent."""

from pagewire.wire.failures import Code
from pagewire.wording import Text, text_of


def reason(code: Code, sentence: str) -> str:
    """`sentence` is the failure's own. It follows where only it can name the value to correct."""
    reasons: dict[Code, Text] = {
        "app_error": Text("The app reported an error.", "应用报告了错误。"),
        "away": Text("The app does not answer. Is it open and online?", "应用没有响应，请确认它已打开且在线。"),
        "bad_result": Text("It ran, but its result cannot be shown.", "已执行，但其结果无法显示。"),
        "bad_state": Text("The app no longer waited for that answer.", "应用已不再等待该回答。"),
        "busy": Text("The app is busy. Try again in a moment.", "应用正忙，请稍后再试。"),
        "cancelled": Text("It was stopped in the app.", "已在应用中停止。"),
        "closed": Text("The app was closed, or its share ended.", "应用已关闭，或其共享已结束。"),
        "denied": Text("It was not allowed.", "未获允许。"),
        "internal": Text("Something went wrong in Pagewire or in the app.", "Pagewire 或应用出错了。"),
        "invalid": Text("These details do not fit.", "填写的内容不符合要求。"),
        "lapsed": Text("Nobody approved it in time.", "没有人及时批准。"),
        "limit": Text("It is too large, or took too long.", "内容过大，或耗时过长。"),
        "lost": Text("The app's answer was lost.", "应用的响应丢失了。"),
        "no_tool": Text("The app does not offer this now.", "应用目前不提供此工具。"),
        "paused": Text("Agents are paused in the app. Resume them there.", "应用中已暂停智能体，请在那里恢复。"),
        "read_only": Text("This share can only look things up.", "此共享只能查询，不能更改。"),
        "tool_changed": Text("The tool changed in the meantime.", "该工具在此期间发生了变化。"),
        "unavailable": Text(
            "The app is not ready. Look at its page: it may need you to sign in.",
            "应用尚未就绪，请查看它的页面，可能需要登录。",
        ),
    }
    why = reasons[code]
    return Text(f"{why} {sentence}", f"{why.chinese} {text_of(sentence).chinese}") if code == "invalid" else why
